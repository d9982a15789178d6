# Three shard servers and one coordinator. The Secrets come from ../make-secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ostraca
resources:
  - namespace.yaml
  - shard.yaml
  - coordinator.yaml
