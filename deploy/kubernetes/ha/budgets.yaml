apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ostraca-shard
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: ostraca-shard }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ostraca-coordinator
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: ostraca-coordinator }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ostraca-etcd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: ostraca-etcd }
