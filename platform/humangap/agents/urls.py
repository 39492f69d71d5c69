"""The URLs of runs, saved agents, keys and the HTTP API."""

from django.contrib.auth.decorators import login_not_required
from django.urls import path

from humangap.agents.api.routes import api
from humangap.agents.views import keys, runs, saved
from humangap.protocol import bodies

api_urls = api.urls
for pattern in api_urls[0]:
    login_not_required(pattern.callback)  # type: ignore[type-var]  # they ask for a key

urlpatterns = [
    path("runs/", runs.run_list, name="runs"),
    path("runs/new/", runs.new_run, name="run-new"),
    path("runs/<uuid:run_id>/", runs.run_page, name="run"),
    path("agents/", saved.agent_list, name="agents"),
    path("agents/new/<harness>/", saved.new_agent, name="agent-new"),
    path("agents/<int:agent_id>/", saved.agent_page, name="agent"),
    path("agents/<int:agent_id>.toml", saved.agent_file, name="agent-file"),
    path("keys/", keys.key_list, name="agent-keys"),
    path(bodies.PREFIX, api_urls),
]
