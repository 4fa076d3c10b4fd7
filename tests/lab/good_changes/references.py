"""Changes to what pods and Services refer to."""

from tests.lab.custom_kinds import install
from tests.lab.good_changes.chain import (
    chain,
    container_of,
    from_config_map,
    from_secret,
    pod_of,
    secret,
    web_image,
    workload,
)
from tests.lab.manifests import condition, config_map, obj, probe, service

NETWORKING = "networking.k8s.io/v1"


@chain
def configuration(app):
    settings = config_map()
    web = app.add(workload(env=[from_config_map("settings")]), settings)
    main = container_of(web)
    app.start()

    settings["data"] = {"profile": "live"}
    main["env"] = [from_config_map("settings", "profile")]
    yield "key_renamed_on_both_sides"

    main["env"] += [from_secret("tracing", optional=True), from_config_map("settings", "region", optional=True)]
    main["envFrom"] = [{"secretRef": {"name": "overrides", "optional": True}}]
    pod_of(web)["volumes"] = [{"name": "extra", "configMap": {"name": "extra", "optional": True}}]
    main["volumeMounts"] = [{"name": "extra", "mountPath": "/etc/extra"}]
    yield "optional_references"

    app.apply(secret("payments"), config_map("cluster"), obj("v1", "ServiceAccount", "cloud"))
    main["env"] += [from_secret("payments"), from_config_map("cluster")]
    pod_of(web)["serviceAccountName"] = "cloud"
    yield "secret_config_map_and_account_from_outside"

    app.add(config_map("cluster"))
    yield "object_made_by_hand_is_adopted"

    app.kubectl("patch", "configmap/settings", "-p", '{"data": {"endpoint": "db.example"}}')
    main["env"].append(from_config_map("settings", "endpoint"))
    yield "key_that_only_the_live_config_map_has"

    app.remove(settings)
    token = obj("v1", "Secret", "cloud-token", {"kubernetes.io/service-account.name": "cloud"})
    app.add(token | {"type": "kubernetes.io/service-account-token"})
    main["env"] = [from_secret("cloud-token", "token")]
    pod_of(web)["volumes"][0]["configMap"] = {"name": "kube-root-ca.crt"}
    yield "what_kubernetes_fills_in"

    pod_of(web)["imagePullSecrets"] = [{"name": "registry"}]
    yield "absent_pull_secret_for_a_public_image"

    del pod_of(web)["imagePullSecrets"]
    app.add(workload("standby", spec={"replicas": 0}, env=[from_secret("failover")]))
    yield "absent_secret_at_zero_replicas"


@chain
def operators(app):
    external = install("external-secrets.io", "ExternalSecret")
    certificates = install("cert-manager.io", "Certificate")
    sealed = install("bitnami.com", "SealedSecret", version="v1alpha1")
    web = app.add(workload())
    app.start()

    keys = [{"secretKey": "password", "remoteRef": {"key": "shop/db"}}]
    store = {"kind": "ClusterSecretStore", "name": "vault"}
    spec = {"secretStoreRef": store, "target": {"name": "db-credentials"}, "data": keys}
    database = app.add(obj(external, "ExternalSecret", "db", spec=spec))
    ready = {"conditions": [condition("Ready", True, "Ready", "ready")]}
    app.when_created("externalsecret/db", secret("db-credentials"), status=ready)
    container_of(web)["env"] = [from_secret("db-credentials")]
    yield "external_secret"

    database["spec"]["data"].append({"secretKey": "user", "remoteRef": {"key": "shop/db-user"}})
    app.when_created("externalsecret/db", secret("db-credentials", password="example", user="shop"))
    container_of(web)["env"].append(from_secret("db-credentials", "user"))
    yield "new_key_of_an_external_secret"

    spec = {"secretName": "web-tls", "dnsNames": ["shop.example"], "issuerRef": {"kind": "ClusterIssuer", "name": "ca"}}
    app.add(obj(certificates, "Certificate", "web", spec=spec))
    app.when_created("certificate/web", secret("web-tls"), status=ready)
    pod_of(web)["volumes"] = [{"name": "tls", "secret": {"secretName": "web-tls"}}]
    container_of(web)["volumeMounts"] = [{"name": "tls", "mountPath": "/etc/tls"}]
    yield "certificate"

    app.add(obj(sealed, "SealedSecret", "mail", spec={"encryptedData": {"password": "AgBy3i4OJSWK"}}))
    unsealed = {"conditions": [condition("Synced", True, "Synced")]}
    app.when_created("sealedsecret/mail", secret("mail"), status=unsealed)
    container_of(web)["env"].append(from_secret("mail"))
    yield "sealed_secret"

    app.add(obj(install("databases.example.com", "Postgre"), "Postgre", "orders", spec={"instances": 1}))
    app.when_created("postgre/orders", secret("orders-app"), status=ready)
    container_of(web)["env"].append(from_secret("orders-app"))
    yield "secret_that_an_operator_names_itself"


@chain
def annotated_objects(app):
    web = app.add(workload())
    app.start()

    app.add(secret("queue", {"secret-generator.v1.mittwald.de/autogenerate": "password"}, user="shop"))
    patch = '{"stringData": {"password": "example"}}'
    app.operators.append(lambda: app.kubectl("patch", "secret/queue", "-p", patch))
    container_of(web)["env"] = [from_secret("queue")]
    yield "key_that_an_annotation_asks_for"

    shared = config_map("shared", {"replicator.v1.mittwald.de/replicate-to": f"{app.name}-eu"})
    worker, elsewhere = workload("worker", env=[from_config_map("shared")]), {"namespace": f"{app.name}-eu"}
    worker["metadata"] |= elsewhere
    app.apply(obj("v1", "Namespace", elsewhere["namespace"]))
    app.add(shared, worker)
    app.when_created("configmap/shared", obj("v1", "ConfigMap", "shared", metadata=elsewhere, data=shared["data"]))
    yield "config_map_that_is_copied_to_another_namespace"


@chain
def networking(app):
    web = workload(
        image=web_image("1.0"), ports=[{"name": "http", "containerPort": 8080}], readinessProbe=probe("http")
    )
    front = service(ports=[{"name": "http", "port": 80, "targetPort": "http"}])
    app.add(web, front)
    main = container_of(web)
    app.start()

    main["ports"][0]["name"] = front["spec"]["ports"][0]["targetPort"] = "web"
    main["readinessProbe"] = probe("web")
    yield "port_renamed_everywhere"

    front["spec"]["ports"].append({"name": "metrics", "port": 9090})
    main["livenessProbe"] = probe(9090)
    yield "port_that_the_container_does_not_declare"

    web["spec"]["template"]["metadata"]["labels"]["tier"] = front["spec"]["selector"]["tier"] = "front"
    yield "label_added_to_pods_and_service"

    proxy = {"name": "proxy", "image": web_image("1.1"), "restartPolicy": "Always"}
    pod_of(web)["initContainers"] = [proxy | {"ports": [{"name": "proxy", "containerPort": 9090}]}]
    front["spec"]["ports"][1]["targetPort"] = "proxy"
    yield "port_of_a_native_sidecar"

    app.apply(workload("cache", ports=[{"name": "redis", "containerPort": 8080}]))
    app.add(service("cache", selector={"app": "cache"}, ports=[{"port": 6379, "targetPort": "redis"}]))
    app.add(obj("v1", "Service", "db", spec={"type": "ExternalName", "externalName": "db.example"}))
    app.add(obj("v1", "Service", "mainframe", spec={"ports": [{"port": 23}]}))
    yield "services_for_what_the_app_does_not_run"

    backend = {"service": {"name": "web", "port": {"number": 80}}}
    paths = [{"path": "/", "pathType": "Prefix", "backend": backend}]
    spec = {"ingressClassName": app.name, "rules": [{"host": "shop.example", "http": {"paths": paths}}]}
    spec["tls"] = [{"hosts": ["shop.example"], "secretName": "shop-tls"}]
    app.add(obj(NETWORKING, "IngressClass", app.name, spec={"controller": "example.com/ingress"}))
    app.add(obj(NETWORKING, "Ingress", "web", {"cert-manager.io/cluster-issuer": "ca"}, spec=spec))
    address = {"loadBalancer": {"ingress": [{"ip": "192.0.2.10"}]}}
    app.when_created("ingress/web", secret("shop-tls"), status=address)
    yield "ingress_with_its_class_and_an_issued_certificate"

    front["metadata"]["name"] = "storefront"
    backend["service"] = {"name": "storefront", "port": {"name": "http"}}
    yield "service_renamed_with_its_ingress"
