apiVersion: v1
kind: Service
metadata:
  name: ostraca-shard
spec:
  clusterIP: None
  publishNotReadyAddresses: true # The coordinator judges a server itself, and sooner.
  selector: { app.kubernetes.io/name: ostraca-shard }
  ports:
    - { name: grpc, port: 7410, targetPort: grpc }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ostraca-shard
spec:
  serviceName: ostraca-shard
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: ostraca-shard }
  template:
    metadata:
      labels: { app.kubernetes.io/name: ostraca-shard }
    spec:
      enableServiceLinks: false # They would set OSTRACA_* variables, which are settings here.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: shard
          image: ostraca:0.1.0
          args: [shard]
          env:
            - { name: OSTRACA_LISTEN, value: "0.0.0.0:7410" }
            - { name: OSTRACA_DATA, value: /data/shard }
            - { name: OSTRACA_TLS_CERT, value: /tls/tls.crt }
            - { name: OSTRACA_TLS_KEY, value: /tls/tls.key }
            - { name: OSTRACA_TLS_CA, value: /tls/ca.crt }
            - name: OSTRACA_CLUSTER_TOKEN
              valueFrom: { secretKeyRef: { name: ostraca-tokens, key: cluster } }
          ports:
            - { name: grpc, containerPort: 7410 }
          # The kubelet's own gRPC probe has no TLS. Starting verifies every file, so it may be slow.
          startupProbe:
            exec: { command: [ostraca, health] }
            periodSeconds: 5
            timeoutSeconds: 10
            failureThreshold: 360
          readinessProbe:
            exec: { command: [ostraca, health] }
            periodSeconds: 15
            timeoutSeconds: 10
          livenessProbe:
            exec: { command: [ostraca, health] }
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 4
          resources:
            requests: { cpu: "1", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tls, mountPath: /tls, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: ostraca-shard-tls, defaultMode: 288 } # 0440
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
