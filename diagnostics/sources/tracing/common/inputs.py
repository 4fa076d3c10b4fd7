"""The files that an app is rendered from, with those that it reaches through symlinks."""

from diagnostics.origins.model import AppSources, Input
from diagnostics.origins.tools import inputs_of
from diagnostics.sources.git.objects.commit_files import CommitFiles


def inputs_with_links(app: AppSources) -> list[Input]:
    inputs = inputs_of(app)
    for files in {
        each.files.repository: each.files for each in app.sources if isinstance(each.files, CommitFiles)
    }.values():
        paths = [each.path for each in inputs if each.repository == files.repository]
        inputs += [Input(files.repository, path) for path in files.linked(paths)]
    return inputs
