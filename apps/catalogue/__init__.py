"""The models that runs can name: added ones, pools of them, and their tests."""
