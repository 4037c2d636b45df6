"""A bike shop's agent, and a stand-in for its model provider."""
