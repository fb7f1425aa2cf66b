Clients = None
