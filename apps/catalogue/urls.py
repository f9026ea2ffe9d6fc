from django.urls import path

from apps.catalogue import api, views

urlpatterns = [
    path("models/", views.model_list, name="models"),
    path("models/new/<slug:kind>/", views.new_model, name="new-model"),
    path("models/destinations/", views.destinations, name="destinations"),
    path("models/<int:model_id>/edit/", views.edit_model, name="edit-model"),
    path("models/<int:model_id>/remove/", views.remove_model, name="remove-model"),
    path("models/named/<path:name>/", views.model_page, name="model"),
    path("models/pools/new/", views.pool_page, name="new-pool"),
    path("models/pools/<int:pool_id>/", views.pool_page, name="pool"),
    path("models/pools/<int:pool_id>/remove/", views.remove_pool, name="remove-pool"),
    path("api/models/", api.model_list),
    path("api/models/<path:name>/test/", api.test),
    path("api/models/<path:name>/", api.model),
    path("api/pools/", api.pool_list),
    path("api/pools/<int:pool_id>/", api.pool),
]
