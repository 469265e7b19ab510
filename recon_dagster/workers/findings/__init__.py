"""From the rules' verdict and people's decisions to cases, messages and invoice lines."""
