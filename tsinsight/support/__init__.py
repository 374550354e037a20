"""What every part needs: argument checks, limits, progress, warnings, threads and the cluster connection."""
