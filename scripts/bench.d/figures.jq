# How the table and the chart write numbers and name the run.

# Three significant digits, or all those before the point.
def rounded:
    if . <= 0 or . >= 100 then round
    else pow(10; 2 - (log10 | floor)) as $scale | (. * $scale | round) / $scale
    end;

def times: "\(rounded)x";

def hardware:
    .machine
    | "\(.cpus) CPUs of \(.cpu)"
      + (if .hypervisor == "" then "" else " under \(.hypervisor)" end)
      + ", \(.memory_mib / 1024 | round) GiB, \(.kernel)";
