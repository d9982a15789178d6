# With the map in etcd, a coordinator needs no volume.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ostraca-coordinator
spec:
  replicas: 2
  volumeClaimTemplates: null
  template:
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app.kubernetes.io/name: ostraca-coordinator }
      containers:
        - name: coordinator
          env:
            # Named again to keep it first: $(NAMESPACE) expands only below its definition.
            - name: NAMESPACE
            - name: OSTRACA_ETCD
              value: "\
                ostraca-etcd-0.ostraca-etcd.$(NAMESPACE).svc:2379,\
                ostraca-etcd-1.ostraca-etcd.$(NAMESPACE).svc:2379,\
                ostraca-etcd-2.ostraca-etcd.$(NAMESPACE).svc:2379"
            - { name: OSTRACA_REPLICAS, value: "2" }
            - { name: OSTRACA_DATA, $patch: delete }
          volumeMounts:
            - { mountPath: /data, $patch: delete }
