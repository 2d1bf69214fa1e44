"""The targets of fuzz.py among graphs, features and labels."""

import graphzoom as gz


def targets(folder):
    (folder / "edges.csv").write_text('source,target,weight,type\na,b,2,x\nb,"c, d",0.5,y\n1,a,3,x\n')
    return {"edges.csv": (folder / "edges.csv", gz.read_graph)}
