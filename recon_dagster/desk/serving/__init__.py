"""What every request needs: who asks, the workspace, the templates, and the runs that the desk starts."""
