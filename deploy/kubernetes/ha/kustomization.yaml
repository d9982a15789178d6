# Survives the loss of any one node, and so needs three: two copies of each shard, and two
# coordinators on three etcd members.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ostraca
resources:
  - ../base
  - etcd.yaml
  - budgets.yaml
patches:
  - path: shard.yaml
  - path: coordinator.yaml
