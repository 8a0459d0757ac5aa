{{- if and .Values.podDisruptionBudget.enabled (include "semel.several" .) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "semel.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "semel.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      {{- include "semel.selector" . | nindent 6 }}
{{- end }}
