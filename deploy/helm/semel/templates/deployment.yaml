{{- include "semel.check" . }}
{{- $name := include "semel.name" . }}
{{- $embedded := include "semel.embedded" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "semel.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "semel.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    {{- if $embedded }}
    # One process at a time may open the embedded store, so the old pod must be gone first.
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
    {{- end }}
  selector:
    matchLabels:
      {{- include "semel.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- toYaml (merge (include "semel.labels" . | fromYaml) .Values.podLabels) | nindent 8 }}
      annotations:
        # A reload cannot change these settings, so a change to them replaces the pods.
        checksum/restart: {{ list .Values.store.url (pick (include "semel.config" . | fromYaml) "listen" "admin" "store") | toJson | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # The drain, and 5 s for the last writes. A pod that is killed sooner leaves its keys unknown.
      terminationGracePeriodSeconds: {{ add .Values.shutdown.delaySeconds .Values.shutdown.timeoutSeconds 5 }}
      serviceAccountName: {{ include "semel.serviceAccount" . | quote }}
      automountServiceAccountToken: false
      # A Service named semel or semel-admin would otherwise add SEMEL_* variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "semel.selector" . | nindent 14 }}
      {{- range $key, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- toYaml (dict $key $value) | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: semel
          {{- with .Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ default $.Chart.AppVersion .tag }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          env:
            - name: SEMEL_STORE
              {{- if $embedded }}
              value: /var/lib/semel/semel-data
              {{- else }}
              valueFrom:
                secretKeyRef:
                  name: {{ default (printf "%s-store" $name) .Values.store.existingSecret | quote }}
                  key: url
              {{- end }}
            {{- with .Values.admin.existingSecret }}
            - name: SEMEL_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ quote . }}, key: token }
            {{- end }}
            - name: JAVA_OPTS
              value: {{ printf "-XX:ActiveProcessorCount=%d %s" (int .Values.processors) .Values.javaOptions | trim | quote }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.envFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
            {{- if .Values.tls.secretName }}
            - { name: https, containerPort: 8443 }
            {{- end }}
            - { name: admin, containerPort: 9901 }
          # No probe depends on the store, or one outage of it would remove or restart every pod.
          startupProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/semel, readOnly: true }
            - { name: data, mountPath: /var/lib/semel }
            {{- if .Values.tls.secretName }}
            - { name: tls, mountPath: /etc/semel-tls, readOnly: true }
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        - name: data
          {{- if $embedded }}
          persistentVolumeClaim: { claimName: {{ default $name .Values.store.persistence.existingClaim | quote }} }
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- with .Values.tls.secretName }}
        - { name: tls, secret: { secretName: {{ quote . }} } }
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
