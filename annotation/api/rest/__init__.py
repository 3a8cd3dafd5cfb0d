"""The REST API for campaign owners. `router` lists every address."""
