# More than one needs a shared store.
replicaCount: 1

# In place of replicaCount. It needs a shared store, and the cluster's metrics server.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  # Of resources.requests.cpu. Memory is no measure of load, since a JVM keeps what it has grown to.
  targetCPUUtilizationPercentage: 80

image:
  # Build the image with bin/package or the Dockerfile, and push it to your registry.
  repository: semel
  # By default, the chart's appVersion.
  tag: ""
  # Such as sha256:..., which then takes the tag's place.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The backend, which config.routes call "default". It is not used if config has upstreams.
upstream: http://app

# Anything else of semel.yaml, such as routes, trustedProxies or store.secrets. A change is reloaded without a restart.
# The chart sets listen, admin.listen, shutdown, store.url and store.namespace.
config: {}

store:
  # A Redis or PostgreSQL URL, which the chart puts in a Secret. Without this or existingSecret, keys are kept on a volume.
  url: ""
  # A Secret of your own that has the URL under the key "url".
  existingSecret: ""
  # By default, the release's Kubernetes namespace and name. Changing it forgets every live key.
  namespace: ""
  # The embedded store's volume. It is kept when the release is uninstalled.
  persistence:
    size: 5Gi
    storageClassName: ""
    existingClaim: ""

admin:
  # A Secret that has the admin token under the key "token". Without it, each pod makes its own.
  existingSecret: ""

tls:
  # A kubernetes.io/tls Secret, which adds an HTTPS port. A renewed certificate is reloaded.
  secretName: ""

shutdown:
  # How long a pod keeps accepting while it leaves its Service.
  delaySeconds: 5
  # How long requests in flight then get. Make it longer than your slowest request.
  timeoutSeconds: 25

service:
  type: ClusterIP
  port: 80
  httpsPort: 443
  annotations: {}

# Event loops in each pod. Without this, Semel would start one for each of the node's processors.
processors: 2
javaOptions: ""
# The request is what a gateway uses under load. The limit sets how much it may buffer, and leaves room for the second JVM
# of "kubectl exec ... semel keys".
resources:
  requests: { cpu: 250m, memory: 256Mi }
  limits: { memory: 1Gi }

# Semel never calls Kubernetes, so no token is mounted. The account gives its pods an identity, as in a service mesh.
serviceAccount:
  # A new account lacks any imagePullSecrets that the namespace's default one has.
  create: false
  # By default, the name of the Deployment, or "default" if none is created.
  name: ""
  annotations: {}
# Give it at least the backend's priority, since the backend cannot be reached without it.
priorityClassName: ""

# For the variables and files that config names.
env: []
envFrom: []
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}

# It exists only with several replicas.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: true
  # Who may send requests, as NetworkPolicy peers. An empty list means anyone.
  clientsFrom: []
  # Who may reach the admin port, which has the metrics. An empty list means nobody.
  adminFrom:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }

# These two need the Prometheus Operator. The rules and the dashboard cover every release, so enable them in only one.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: { grafana_dashboard: "1" }
