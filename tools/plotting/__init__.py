"""Pictures of a run's dumps and tables: the code behind tools/plot."""
