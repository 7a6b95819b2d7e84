// References as javac resolves them, with no libraries on the class path. `../references.py` says what it reads and prints.

import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

class References {
    public static void main(String[] arguments) throws IOException {
        var top = Path.of("").toAbsolutePath();
        var paths = Files.walk(top).filter(path -> path.toString().endsWith(".java") && !path.endsWith("module-info.java")).toList();
        var compiler = ToolProvider.getSystemJavaCompiler();
        var files = compiler.getStandardFileManager(null, null, java.nio.charset.StandardCharsets.UTF_8);
        // It must go on past the errors that the missing libraries cause.
        var options = List.of("-proc:none", "-XDshould-stop.ifError=FLOW", "-Xmaxerrs", "1000000");
        var task = (JavacTask) compiler.getTask(null, files, error -> {}, options, null, files.getJavaFileObjectsFromPaths(paths));
        var units = task.parse();
        task.analyze();
        var trees = Trees.instance(task);
        var uses = new HashMap<Element, List<String>>();
        var definitions = new HashMap<String, Element>();
        for (var unit : units) {
            var path = top.relativize(Path.of(unit.getSourceFile().toUri()));
            var positions = trees.getSourcePositions();
            new TreePathScanner<Void, Void>() {
                public Void scan(Tree node, Void unused) {
                    var end = node == null ? -1 : positions.getEndPosition(unit, node);
                    var element = end < 0 ? null : trees.getElement(new TreePath(getCurrentPath(), node));
                    if (element != null && (node instanceof ClassTree || node instanceof MethodTree)) {
                        // A nested definition comes later, and takes its own lines over.
                        var first = unit.getLineMap().getLineNumber(positions.getStartPosition(unit, node));
                        for (var line = first; line <= unit.getLineMap().getLineNumber(end); line++) {
                            definitions.put("[\"%s\", %d".formatted(path, line), element);
                        }
                    } else if (element != null && isName(node)) {
                        var place = "[\"%s\", %d]".formatted(path, unit.getLineMap().getLineNumber(end - 1));
                        uses.computeIfAbsent(element, key -> new ArrayList<>()).add(place);
                    }
                    return super.scan(node, unused);
                }
            }.scan(new TreePath(unit), null);
        }
        for (var place : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
            var element = definitions.get(place.substring(0, place.lastIndexOf(',')));
            // `this(..)` and `super(..)` do not spell a constructor's name, and `new A()` is a use of the class.
            var isConstructor = element != null && element.getKind() == ElementKind.CONSTRUCTOR;
            System.out.println(element == null || isConstructor ? null : uses.getOrDefault(element, List.of()));
        }
    }

    static boolean isName(Tree node) {
        return node instanceof IdentifierTree || node instanceof MemberSelectTree || node instanceof MemberReferenceTree;
    }
}
