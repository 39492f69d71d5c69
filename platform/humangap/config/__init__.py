"""An installation's folders and services, as its environment variables set them."""
