"""Drives any program that speaks the Agent Client Protocol.

The supervised job is gddc's own client, `python -m gddc.executors.acp`, which starts the program
inside the sandbox. So the conversation goes on if the run is killed. The run and the client meet
only in the call's folder: `launch` leaves the orders there, the client prints what happens, and
`transcript` reads that.
"""
