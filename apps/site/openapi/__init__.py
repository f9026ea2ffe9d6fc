"""The OpenAPI document and its page. Only a request for one of them imports drf-spectacular."""
