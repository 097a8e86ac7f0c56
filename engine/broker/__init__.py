"""Service Broker: ordered, transactional, exactly-once messages between services.

A message's life, and where to read each step:

1. `dialogs`    BEGIN DIALOG makes the initiator's endpoint. SEND checks the contract and notes the
                message in the transaction. Nothing has left yet.
2. `delivery`   At commit the message is routed and validated. It reaches the far endpoint's inbox,
                or is held with a reason, or is refused with an Error message.
3. `ready`      The queue's index learns that the endpoint has something; waiting readers wake.
4. `receiving`  RECEIVE locks one conversation group and takes its messages. A rollback puts them
                back.
5. `ending`     END CONVERSATION tells the far side, which must end too.

Statements record intents, and commit applies them to whatever is there by then. Arrivals take no
lock, so an endpoint is never restored from a copy: that would lose what arrived meanwhile.
"""
