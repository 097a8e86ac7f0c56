r"""What \copy needs: reading its arguments."""
