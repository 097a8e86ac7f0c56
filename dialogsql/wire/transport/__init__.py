"""What every protocol needs: sockets, limits on clients, and an event loop that runs sessions."""
