"""Git hosts for the tests of their APIs: real Gitea, and stand-ins for GitHub and GitLab."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.contract", f"{__name__}.comment_contract", f"{__name__}.standin")
