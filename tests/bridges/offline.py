"""Runs real agents with a scratch home, a clean environment and no network but loopback.

By default these programs check for updates and send statistics.
"""

import inspect
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MODELS = ["opencode", "pi", "qwen", "other"]
_INSIDE = "TURNWIRE_TEST_OFFLINE"
_OPENCODE_FEATURES = [
    "AUTOUPDATE",
    "MODELS_FETCH",
    "DEFAULT_PLUGINS",
    "LSP_DOWNLOAD",
    "CLAUDE_CODE",
    "EXTERNAL_SKILLS",
    "PROJECT_CONFIG",
]
_QUIET = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}
_CODEX = """
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", trace_exporter = "none", metrics_exporter = "none" }}
features = {{ plugins = false, apps = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


def offline(test):
    """Run the test, servers and all, in a pytest of its own inside a new network namespace."""
    if _INSIDE not in os.environ:
        parameters = getattr(test, "pytestmark", [])
        wanted = ["request", *({"agent"} & set(inspect.signature(test).parameters))]

        def test(request, **_):
            enter = ["unshare", "--map-root-user", "--net", "sh", "-c"]
            run = [sys.executable, "-m", "pytest", "-q", "--tb=native", "-pno:cacheprovider"]
            result = subprocess.run(
                [*enter, 'ip link set lo up && exec "$@"', "sh", *run, request.node.nodeid],
                cwd=ROOT,
                env={**os.environ, _INSIDE: "1"},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            if result.returncode:
                pytest.fail(result.stdout, pytrace=False)

        test.pytestmark = parameters
        test.__signature__ = inspect.Signature(
            [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in wanted]
        )
    # The inner run gives up first, so that it cleans up and says where it was.
    return pytest.mark.programs(pytest.mark.timeout(420 if _INSIDE in os.environ else 480)(test))


def agents_environment(home, model_url):
    """Set each agent up in `home` to use the scripted model, and return their environment."""
    assert [name for _, name in socket.if_nameindex() if _is_up(name)] == ["lo"]
    provider = {"baseUrl": model_url, "api": "openai-completions", "apiKey": "unused"}
    files = {
        ".pi/agent/models.json": {
            "providers": {"scripted": {**provider, "models": [{"id": name} for name in MODELS]}}
        },
        ".pi/agent/settings.json": {"cacheWarming": "off", "retry": {"enabled": False}},
        ".qwen/settings.json": {"security": {"auth": {"selectedType": "openai"}}, **_QUIET},
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            **_QUIET,
        },
        ".gemini/trustedFolders.json": {str(home.parent): "TRUST_FOLDER"},
        ".codex/config.toml": _CODEX.format(url=model_url),
        # With these two in place, opencode installs nothing.
        ".config/opencode/node_modules/.package-lock.json": {},
        ".config/opencode/package-lock.json": {
            "packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}
        },
    }
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))
    opencode = {
        "share": "disabled",
        "enabled_providers": ["scripted"],
        "model": "scripted/other",
        "provider": {
            "scripted": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": model_url, "apiKey": "unused"},
                "models": {name: {} for name in MODELS},
            }
        },
    }
    return {
        "HOME": str(home),
        "PATH": f"{ROOT / '.tools/bin'}:/usr/bin:/bin",
        "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
        "OPENCODE_PURE": "1",
        **{f"OPENCODE_DISABLE_{feature}": "1" for feature in _OPENCODE_FEATURES},
        "PI_OFFLINE": "1",
        "PI_SKIP_VERSION_CHECK": "1",
        "OPENAI_BASE_URL": model_url,
        "OPENAI_API_KEY": "unused",
        "OPENAI_MODEL": "qwen",
        "ANTHROPIC_BASE_URL": model_url.removesuffix("/v1"),
        "ANTHROPIC_API_KEY": "unused",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_AUTOUPDATER": "1",
        "GOOGLE_GEMINI_BASE_URL": model_url.removesuffix("/v1"),
        "GEMINI_API_KEY": "unused",
        "NO_BROWSER": "1",
    }


def _is_up(interface):
    shown = subprocess.run(["ip", "link", "show", interface, "up"], capture_output=True, check=True)
    return bool(shown.stdout)
