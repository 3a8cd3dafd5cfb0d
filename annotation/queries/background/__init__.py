"""Jobs, and the Celery workers that do them."""
