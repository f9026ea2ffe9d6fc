"""The place of CONSORT audits in the import order. It has no features yet."""
