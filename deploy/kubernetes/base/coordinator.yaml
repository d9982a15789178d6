# Clients use this one.
apiVersion: v1
kind: Service
metadata:
  name: ostraca
spec:
  selector: { app.kubernetes.io/name: ostraca-coordinator }
  ports:
    - { name: grpc, port: 7400, targetPort: grpc }
    - { name: https, port: 7401, targetPort: https }
---
apiVersion: v1
kind: Service
metadata:
  name: ostraca-coordinator
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: ostraca-coordinator }
  ports:
    - { name: grpc, port: 7400, targetPort: grpc }
    - { name: https, port: 7401, targetPort: https }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ostraca-coordinator
spec:
  serviceName: ostraca-coordinator
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: ostraca-coordinator }
  template:
    metadata:
      labels: { app.kubernetes.io/name: ostraca-coordinator }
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
        - name: coordinator
          image: ostraca:0.1.0
          args: [coordinator]
          env:
            - name: NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            - name: OSTRACA_SHARD
              value: >-
                ostraca-shard-0.ostraca-shard.$(NAMESPACE).svc:7410
                ostraca-shard-1.ostraca-shard.$(NAMESPACE).svc:7410
                ostraca-shard-2.ostraca-shard.$(NAMESPACE).svc:7410
            - { name: OSTRACA_LISTEN, value: "0.0.0.0:7400" }
            - { name: OSTRACA_DATA, value: /data/coordinator }
            - { name: OSTRACA_TLS_CERT, value: /tls/tls.crt }
            - { name: OSTRACA_TLS_KEY, value: /tls/tls.key }
            - { name: OSTRACA_TLS_CA, value: /tls/ca.crt }
            - name: OSTRACA_CLUSTER_TOKEN
              valueFrom: { secretKeyRef: { name: ostraca-tokens, key: cluster } }
            - name: OSTRACA_ADMIN_TOKEN
              valueFrom: { secretKeyRef: { name: ostraca-tokens, key: admin } }
            - name: OSTRACA_SEARCH_TOKEN
              valueFrom: { secretKeyRef: { name: ostraca-tokens, key: search } }
          ports:
            - { name: grpc, containerPort: 7400 }
            - { name: https, containerPort: 7401 }
          startupProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          lifecycle:
            preStop: # Lets the Service stop sending connections before the server drains.
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: "1", memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tls, mountPath: /tls, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: ostraca-coordinator-tls, defaultMode: 288 } # 0440
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
