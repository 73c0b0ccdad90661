"""import-linter checks the layers. This checks what it cannot say: no circle among modules."""

from graphlib import TopologicalSorter

import grimp


def test_the_actors_have_no_import_circle_not_even_for_types():
    graph = grimp.build_graph("turnwire_actors", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
