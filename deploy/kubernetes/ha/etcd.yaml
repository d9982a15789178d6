apiVersion: v1
kind: Service
metadata:
  name: ostraca-etcd
spec:
  clusterIP: None
  publishNotReadyAddresses: true # No member is ready until it has found the others.
  selector: { app.kubernetes.io/name: ostraca-etcd }
  ports:
    - { name: client, port: 2379, targetPort: client }
    - { name: peer, port: 2380, targetPort: peer }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ostraca-etcd
spec:
  serviceName: ostraca-etcd
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: ostraca-etcd }
  template:
    metadata:
      labels: { app.kubernetes.io/name: ostraca-etcd }
    spec:
      enableServiceLinks: false # They would set ETCD_* variables, which are settings here.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app.kubernetes.io/name: ostraca-etcd }
      containers:
        - name: etcd
          image: registry.k8s.io/etcd:3.6.5-0
          command: [etcd]
          args:
            - --name=$(POD)
            - --data-dir=/data/etcd
            - --listen-client-urls=https://0.0.0.0:2379
            - --listen-peer-urls=https://0.0.0.0:2380
            - --listen-metrics-urls=http://0.0.0.0:2381
            - --advertise-client-urls=https://$(POD).ostraca-etcd.$(NAMESPACE).svc:2379
            - --initial-advertise-peer-urls=https://$(POD).ostraca-etcd.$(NAMESPACE).svc:2380
            - "--initial-cluster=\
              ostraca-etcd-0=https://ostraca-etcd-0.ostraca-etcd.$(NAMESPACE).svc:2380,\
              ostraca-etcd-1=https://ostraca-etcd-1.ostraca-etcd.$(NAMESPACE).svc:2380,\
              ostraca-etcd-2=https://ostraca-etcd-2.ostraca-etcd.$(NAMESPACE).svc:2380"
            - --auto-compaction-mode=revision
            - --auto-compaction-retention=1000
            - --client-cert-auth
            - --cert-file=/tls/tls.crt
            - --key-file=/tls/tls.key
            - --trusted-ca-file=/tls/ca.crt
            - --peer-client-cert-auth
            - --peer-cert-allowed-cn=ostraca-etcd
            - --peer-cert-file=/tls/tls.crt
            - --peer-key-file=/tls/tls.key
            - --peer-trusted-ca-file=/tls/ca.crt
          env:
            - name: NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            - name: POD
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
          ports:
            - { name: client, containerPort: 2379 }
            - { name: peer, containerPort: 2380 }
            - { name: metrics, containerPort: 2381 }
          # No liveness probe: /health fails without a quorum, and a restart would not bring one.
          readinessProbe:
            httpGet: { path: /health, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tls, mountPath: /tls, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: ostraca-etcd-tls, defaultMode: 288 } # 0440
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 4Gi }
