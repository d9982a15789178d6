apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ostraca-shard
spec:
  minReadySeconds: 60 # Time for a restarted server's copies to catch up before the next one stops.
  template:
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app.kubernetes.io/name: ostraca-shard }
      containers:
        - name: shard
          env:
            - name: OSTRACA_ZONE
              valueFrom: { fieldRef: { fieldPath: spec.nodeName } }
