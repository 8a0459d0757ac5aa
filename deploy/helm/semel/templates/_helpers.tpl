{{/* Short enough for the suffixes that some objects add. */}}
{{- define "semel.name" -}}
{{- ternary .Release.Name (printf "%s-semel" .Release.Name) (contains "semel" .Release.Name) | trunc 57 | trimSuffix "-" -}}
{{- end }}

{{- define "semel.selector" -}}
app.kubernetes.io/name: semel
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "semel.labels" -}}
{{ include "semel.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Not empty if the keys are kept on a volume. */}}
{{- define "semel.embedded" -}}
{{- if not (or .Values.store.url .Values.store.existingSecret) }}true{{ end -}}
{{- end }}

{{/* Not empty if there can be more than one pod. */}}
{{- define "semel.several" -}}
{{- if gt (int (ternary .Values.autoscaling.maxReplicas .Values.replicaCount .Values.autoscaling.enabled)) 1 }}true{{ end -}}
{{- end }}

{{- define "semel.serviceAccount" -}}
{{- default (ternary (include "semel.name" .) "default" .Values.serviceAccount.create) .Values.serviceAccount.name -}}
{{- end }}

{{/* Refuses values that could let a request run twice, or that the chart would silently replace. */}}
{{- define "semel.check" -}}
{{- if and (include "semel.embedded" .) (include "semel.several" .) -}}
{{- fail "Several replicas need a shared store, or a retry that reaches another pod would run again. Set store.url or store.existingSecret, or keep replicaCount at 1 and autoscaling off." -}}
{{- end -}}
{{- with .Values.autoscaling -}}
{{- if and .enabled (gt (int .minReplicas) (int .maxReplicas)) -}}
{{- fail "autoscaling.minReplicas is over autoscaling.maxReplicas." -}}
{{- end -}}
{{- if and .enabled (not (or (dig "requests" "cpu" "" (default dict $.Values.resources)) (dig "limits" "cpu" "" (default dict $.Values.resources)))) -}}
{{- fail "autoscaling needs resources.requests.cpu, since its target is a share of that." -}}
{{- end -}}
{{- end -}}
{{- if and .Values.store.url .Values.store.existingSecret -}}
{{- fail "Set store.url or store.existingSecret, not both." -}}
{{- end -}}
{{- $config := .Values.config -}}
{{- if or $config.listen $config.shutdown (dig "admin" "listen" "" $config) (dig "store" "url" "" $config) (dig "store" "namespace" "" $config) -}}
{{- fail "config cannot have listen, admin.listen, shutdown, store.url or store.namespace. Use the chart's own values: service, tls, shutdown and store." -}}
{{- end -}}
{{- if and $config.upstreams (not $config.routes) -}}
{{- fail "config.upstreams needs config.routes." -}}
{{- end -}}
{{- range .Values.env -}}
{{- if has .name (list "SEMEL_STORE" "SEMEL_NAMESPACE" "JAVA_OPTS") -}}
{{- fail (printf "env cannot set %s. Use the chart's own values: store and javaOptions." .name) -}}
{{- end -}}
{{- end -}}
{{- end }}

{{- define "semel.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- $listen := list "0.0.0.0:8080" -}}
{{- if .Values.tls.secretName -}}
{{- $files := dict "certificate" "/etc/semel-tls/tls.crt" "key" "/etc/semel-tls/tls.key" -}}
{{- $listen = append $listen (dict "address" "0.0.0.0:8443" "tls" $files) -}}
{{- end -}}
{{- $namespace := printf "%s.%s" .Release.Namespace .Release.Name -}}
{{- if gt (len $namespace) 64 -}}
{{- $namespace = printf "%s-%s" (trunc 55 $namespace) (sha256sum $namespace | trunc 8) -}}
{{- end -}}
{{- $_ := set $config "listen" $listen -}}
{{- $_ = set $config "admin" (merge (dict "listen" "0.0.0.0:9901") (default dict $config.admin)) -}}
{{- $_ = set $config "store" (merge (dict "namespace" (default $namespace .Values.store.namespace)) (default dict $config.store)) -}}
{{- with .Values.shutdown -}}
{{- $_ = set $config "shutdown" (dict "delay" (printf "%ds" (int .delaySeconds)) "timeout" (printf "%ds" (int .timeoutSeconds))) -}}
{{- end -}}
{{- /* The old pod has stopped by then, so a warm-up would lengthen the pause of each upgrade. */ -}}
{{- if and (include "semel.embedded" .) (not (hasKey $config "warmup")) -}}
{{- $_ = set $config "warmup" "0s" -}}
{{- end -}}
{{- $routes := default (list (dict "upstream" "default")) $config.routes -}}
{{- $wanted := list -}}
{{- range ternary $routes (list $routes) (kindIs "slice" $routes) -}}
{{- with .upstream }}{{ $wanted = append $wanted (toString .) }}{{ end -}}
{{- end -}}
{{- /* Routes that were written for release 0.2 call it app. */ -}}
{{- $name := ternary "app" "default" (and (has "app" $wanted) (not (has "default" $wanted))) -}}
{{- $upstreams := default (dict $name (dict "targets" (list .Values.upstream))) $config.upstreams -}}
{{- range $wanted -}}
{{- /* The chart cannot see into an included file or a variable. */ -}}
{{- if not (or (hasKey $upstreams .) $config.include (contains "${" .)) -}}
{{- fail (printf "config.routes has the upstream %q, which does not exist. Use %s, or add it to config.upstreams." . (keys $upstreams | sortAlpha | join " or ")) -}}
{{- end -}}
{{- end -}}
{{- $_ = set $config "upstreams" $upstreams -}}
{{- $_ = set $config "routes" $routes -}}
{{- toYaml $config -}}
{{- end }}
