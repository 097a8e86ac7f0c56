"""TDS 7.4, the protocol of SQL Server's clients, from Microsoft's specification [MS-TDS].

The codec is functions over bytes, and knows no socket: `packets` frames messages, `handshake`,
`requests` and `parameters` read them, and `tokens` and `columns` write the answers. `login` and
`tls` let a client in. Then `backend` hands each request to `executor`, in a task of the session,
and `reply` turns what the session says into tokens.
"""
