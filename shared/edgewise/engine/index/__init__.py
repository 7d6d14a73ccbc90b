"""Every change to what the index holds, and the jobs that keep its three stores in step."""
