"""What public charts and apps expect of a registry and a cloud, and the lab lacks."""

import json

from diagnostics.model.doc import Doc
from tests.lab.node.image import Image


def publish_images_of(manifests):
    """Each takes a while to pull and to start, and listens where it is probed. Gives those that keep running."""
    ports, finite = {}, set()
    for manifest in map(Doc, manifests):
        pod = manifest["spec.template.spec"]
        finite.update(each.text("image") for each in pod.each("initContainers"))
        for container in pod.each("containers"):
            if manifest.text("kind") == "Job":
                finite.add(container.text("image"))
                continue
            probes = [container[f"{kind}Probe"] for kind in ("readiness", "liveness", "startup")]
            probed = [probe.get(f"{way}.port") for probe in probes for way in ("httpGet", "tcpSocket")]
            declared = [each.get("containerPort") for each in container.each("ports")]
            ports.setdefault(container.text("image"), []).extend(filter(None, [*probed, *declared]))
    for image in finite:
        Image(exit_code=0, logs=["done"], pull_seconds=2).publish(image)
    for image, numbers in ports.items():
        Image(more_ports=numbers, logs=["started"], pull_seconds=2, startup_seconds=5).publish(image)
    return list(ports)


def stand_in_for_the_cloud(app):
    """Gives each load balancer and Ingress an address."""
    for item in Doc(json.loads(app.kubectl("get", "services,ingresses", "-o", "json"))).each("items"):
        name, kind = item.text("metadata.name"), item.text("kind")
        if (kind == "Ingress" or item.text("spec.type") == "LoadBalancer") and not item["status.loadBalancer"]:
            app.set_status(f"{kind}/{name}", {"loadBalancer": {"ingress": [{"ip": "192.0.2.10"}]}})
