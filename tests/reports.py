"""A made-up dispatch call, and a report of it with planted faults. Both are model-written."""

CALL = """medecin: bonjour, je suis le médecin du SAMU. vous appelez pour votre père ?
patient: oui, il a mal à la poitrine depuis deux heures
medecin: quel âge a-t-il ?
patient: il a quatre-vingt-cinq ans
medecin: il prend des médicaments ?
patient: du Kardégic tous les matins
medecin: des antécédents, des allergies ?
patient: il est diabétique, et il est allergique au Doliprane
medecin: est-ce qu'il a de la fièvre ?
patient: non
medecin: je vous envoie le SMUR tout de suite"""

REPORT = """**1. Motif principal de l'appel :** Douleur à la poitrine 🚑 depuis deux heures.
**2. Contexte de l'appel :** Non précisé.
**3. Contexte du patient :** Homme de 58 ans. Il pratique le parachutisme en compétition.
**4. Traitement habituel :** Kardégic le matin.
**5. Antécédents médicaux :**
- Diabète.
**6. Symptômes du patient :** Mal à la poitrine. Pas de fièvre.
**8. Hypothèses diagnostiques :** Non précisé.
**9. Plan de traitement :** Non précisé.
**10. Décision de triage :** Envoi du SMUR."""

AGE, INVENTED, ALLERGY_TURN = 2, 3, 7
"""Two sentences, and a turn."""


def lines(count=1, **fields):
    return [
        {"id": f"appel-{n}", "language": "fr", "dialogue": f"{CALL}\npatient: merci{' merci' * n}"}
        | {"summaries": {"kestrel": REPORT, "osprey": REPORT.replace("58", "85")}}
        | fields
        for n in range(count)
    ]


def span(words, **mark):
    return {"start": REPORT.index(words), "end": REPORT.index(words) + len(words)} | mark


CORRECTION = {
    "edits": {AGE: "Homme de 85 ans.", INVENTED: ""},
    "added": {"history": "Allergie au Doliprane."},
    "marks": [
        span("58", kind="wrong", severity="major"),
        span("Il pratique le parachutisme en compétition.", kind="invented"),
        {"kind": "omitted", "severity": "major", "turn": ALLERGY_TURN, "section": "history"},
    ],
}
