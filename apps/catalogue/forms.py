import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.catalogue import listing, pools
from apps.catalogue.destinations import Destinations
from apps.catalogue.models import AddedModel, ModelPool
from apps.core.commands import names
from apps.core.web import Form
from secondread.engines.endpoint import Endpoint
from secondread.engines.hub import short_name
from secondread.quartz.settings import PARTS


def _exact(label: Any, help_text: Any, *, required: bool = True) -> forms.CharField:
    """For text that a phone's keyboard must not correct."""
    widget = forms.TextInput({"autocapitalize": "none", "autocomplete": "off", "spellcheck": "false"})
    return forms.CharField(label=label, help_text=help_text, required=required, widget=widget)


class AddedModelForm(Form):
    name = _exact(_("Name"), _("What runs will call it. Empty for the last part of its own name."), required=False)

    def __init__(self, data: Any, *, model: AddedModel | None = None) -> None:
        super().__init__(data, initial=forms.model_to_dict(model) if model else None)
        if model:
            del self.fields["name"]

    def values(self) -> dict[str, Any]:
        return dict(self.cleaned_data)


class HubForm(AddedModelForm):
    source = _exact(_("Name on Hugging Face"), _("Such as Qwen/Qwen3-4B, or the address of its page."))
    engine = forms.ChoiceField(
        label=_("Engine"),
        choices=AddedModel.Engine.choices,
        help_text=_("vLLM is chosen where it is installed and has a GPU."),
    )


class FolderForm(HubForm):
    source = _exact(_("Folder on the server"), _("Its full path. It holds safetensors weights, or a LoRA adapter."))


class EndpointForm(AddedModelForm):
    source = _exact(_("URL"), _("It usually ends in /v1, as in http://127.0.0.1:11434/v1."))
    served_model = _exact(_("Served model"), _("The name that the server knows it by."))
    key = forms.CharField(
        label=_("API key"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("If the server needs one. It is stored encrypted, and never shown again."),
    )
    forget_key = forms.BooleanField(label=_("Remove the saved key"), required=False)
    concurrency = forms.IntegerField(
        label=_("Requests at once"), min_value=1, max_value=256, initial=Endpoint.concurrency
    )
    timeout = forms.IntegerField(
        label=_("Time-out, in seconds"), min_value=1, max_value=3600, initial=int(Endpoint.timeout)
    )

    def __init__(self, data: Any, *, model: AddedModel | None = None) -> None:
        super().__init__(data, model=model)
        if model and model.sealed_key:
            self.fields["key"].help_text = _("One is saved. Leave this empty to keep it, unless the host changes.")
        else:
            del self.fields["forget_key"]

    def values(self) -> dict[str, Any]:
        values = super().values()
        if not values.pop("forget_key", False) and not values["key"]:
            del values["key"]
        return values

    def without_secrets(self) -> None:
        """Before it is shown again: people put keys in a URL, and paste them into the wrong field."""
        self.data = self.data.copy()  # type: ignore[attr-defined]
        key = self.data.get("key", "").strip()
        for name in ("source", "served_model", "name"):
            typed = re.sub(r"[^/]*@|[?#].*", "", self.data.get(name, "")) if name == "source" else self.data.get(name)
            self.data[name] = "" if typed and len(key) > 7 and key in typed else typed


FORMS: dict[str, type[AddedModelForm]] = {"hub": HubForm, "folder": FolderForm, "endpoint": EndpointForm}


class PoolForm(Form):
    """A row for each model. Its parts count only while it is ticked as a member, and all start out ticked."""

    name = forms.CharField(label=_("Name"))

    def __init__(self, data: Any, *, pool: ModelPool) -> None:
        super().__init__(data, initial={"name": pool.name})
        self._listed = {each.name: each for each in listing.everything()}
        members = pool.members if pool.id else []
        self._names = list(dict.fromkeys([*members, *self._listed]))
        if data:
            self._ticked = {field: data.getlist(field) for field in ("members", *PARTS)}
        else:
            others = [name for name in self._names if name not in members]
            self._ticked = {"members": members} | {p: [*(pool.parts[p] if pool.id else ()), *others] for p in PARTS}

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "title": short_name(name),
                "listed": self._listed.get(name),
                "member": name in self._ticked["members"],
                "parts": [(part, title, name in self._ticked[part]) for part, title in pools.TITLES.items()],
            }
            for name in self._names
        ]

    def values(self) -> dict[str, Any]:
        members = self._ticked["members"]
        parts = {part: [name for name in members if name in self._ticked[part]] for part in PARTS}
        return {"name": self.cleaned_data["name"], **parts}


class ModelChoiceForm(Form):
    """What the forms that start a run share: a pool or named models, and the hosts that the user was told of."""

    pool = forms.ChoiceField(label=_("Pool"), required=False, help_text=_("Its models take the place of the preset’s."))
    hosts = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.pools = list(ModelPool.objects.values_list("name", flat=True))
        self.offer("pool", [("", _("No pool")), *zip(self.pools, self.pools, strict=True)])  # type: ignore[list-item]

    def chosen_method(self) -> str:
        return self["method"].value()

    def destinations(self) -> Destinations | None:
        return Destinations.chosen(self.chosen_method(), names(self["models"].value() or ""), self["pool"].value())

    def own_models(self) -> list[str]:
        return [each.name for each in listing.everything() if each.kind != "preset"]
