"""How well a lesson suits a moment. Only `batch` imports numpy, so a hook can use the rest."""
