"""A made-up call, in the files that transcription tools write."""

import io
import wave
import zipfile

SRT = """1
00:00:00,500 --> 00:00:02,250
Allô, qu’est-ce qui se passe ?

2
00:00:02,400 --> 00:00:09,000
Ma mère est tombée
dans l’escalier.

3
00:01:05,000 --> 00:01:06,000
Quel âge a-t-elle ?
"""
RTTM = """SPEAKER <NA> <NA> 0.50 1.75 <NA> <NA> médecin <NA> <NA>
SPEAKER <NA> <NA> 2.40 6.60 <NA> <NA> patient <NA> <NA>
SPEAKER <NA> <NA> 65.00 1.00 <NA> <NA> médecin <NA> <NA>
"""
TURNS = [
    {"speaker": "médecin", "text": "Allô, qu’est-ce qui se passe ?", "extra": {"start": 0.5, "end": 2.25}},
    {"speaker": "patient", "text": "Ma mère est tombée dans l’escalier.", "extra": {"start": 2.4, "end": 9.0}},
    {"speaker": "médecin", "text": "Quel âge a-t-elle ?", "extra": {"start": 65.0, "end": 66.0}},
]
FILES = {"chute.srt": SRT, "chute.rttm": RTTM}


def wav(seconds=1):
    """Silence."""
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000 * seconds))
    return data.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()
