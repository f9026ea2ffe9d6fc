from django.urls import path

from apps.corpus import api, views

urlpatterns = [
    path("corpora/", views.corpus_list, name="corpora"),
    path("corpora/<int:corpus_id>/", views.corpus_page, name="corpus"),
    path("corpora/<int:corpus_id>/export.jsonl", views.export, name="corpus-export"),
    path("dialogues/<int:document_id>/", views.dialogue_page, name="dialogue"),
    path("dialogues/<int:document_id>/audio", views.audio, name="dialogue-audio"),
    path("import/", views.upload, name="upload"),
    path("import/<slug:key>/", views.preview, name="preview"),
    path("api/imports/", api.imports),
    path("api/corpora/", api.corpora),
    path("api/corpora/<int:corpus_id>/dialogues/", api.dialogues),
    path("api/corpora/<int:corpus_id>/export.jsonl", api.export),
]
