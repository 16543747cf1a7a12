import os

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cvplatform.settings")
application = get_wsgi_application()
reverse("home")  # imports every view now, which would otherwise add a second to each process's first request
