import itertools
import json

import pytest

from diagnostics.deadline import Deadline
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.renders import Renders
from diagnostics.views.application import Application
from diagnostics.views.doc import Doc
from tests.lab.manifests import config_map
from tests.recordings import recorded


@pytest.mark.parametrize(("pushed", "changed"), [(False, []), (True, ["ConfigMap/settings"])])
def test_two_first_renders_with_random_values_are_no_push(pushed, changed):
    renders = itertools.count()

    def get(query, _):
        if query.get("noCache"):
            return Doc()
        manifest = config_map(random=str(min(2, next(renders))), mode="new" if pushed and not query else "old")
        return Doc({"manifests": [json.dumps(manifest)]})

    app = Application(recorded("healthy").application)
    assert Renders(get, app, Redactor()).unseen_change(None, Deadline(5)) == changed
