"""Random Service Broker sessions, run through SQL beside a model that shares no engine code.

world.py, statements.py, model.py   the model: its data, what SQL does to it, who waits for whom
rig.py                              the real server
lockstep.py                         runs both and compares them
history.py                          the guarantees, checked without the model
moves.py                            the steps that a run is made of
"""
