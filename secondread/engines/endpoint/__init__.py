"""The engine for any OpenAI-compatible server. The HTTP client is imported at the first call, as it takes a while."""

from secondread.engines.endpoint.abilities import Abilities
from secondread.engines.endpoint.address import Endpoint
from secondread.engines.endpoint.engine import EndpointEngine, probe

__all__ = ["Abilities", "Endpoint", "EndpointEngine", "probe"]
