"""What a call's `usage` may say about its price, beside the token counts."""

PRICE_OPTIONS = ("service_tier", "speed", "inference_geo")
"""The fields of a request, and of its response, that change a list price."""

USUAL_OPTIONS = ("default", "standard", "auto", "global", "not_available", "unspecified")
"""Their values that leave the price as it is."""
