// The oracle for Java: javac's parser. `__init__.py` says what it prints.

import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.util.*;
import javax.tools.*;

class Outline {
    public static void main(String[] arguments) throws IOException {
        var compiler = ToolProvider.getSystemJavaCompiler();
        var files = compiler.getStandardFileManager(null, null, java.nio.charset.StandardCharsets.UTF_8);
        for (var path : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
            var errors = new DiagnosticCollector<JavaFileObject>();
            var task = (JavacTask) compiler.getTask(null, files, errors, List.of("-proc:none"), null, files.getJavaFileObjects(path));
            var unit = task.parse().iterator().next();
            var found = definitions(unit, Trees.instance(task).getSourcePositions());
            var isValid = errors.getDiagnostics().stream().noneMatch(each -> each.getKind() == Diagnostic.Kind.ERROR);
            System.out.println(isValid ? found : null);
        }
    }

    static List<String> definitions(CompilationUnitTree unit, SourcePositions positions) {
        var found = new ArrayList<String>();
        new TreeScanner<Void, Object>() {
            void add(Object name, Tree node, boolean isRequired) {
                var first = unit.getLineMap().getLineNumber(positions.getStartPosition(unit, node));
                var last = unit.getLineMap().getLineNumber(Math.max(0, positions.getEndPosition(unit, node) - 1));
                found.add("[\"%s\", %d, %d, %b]".formatted(name, first, last, isRequired));
            }

            public Void visitClass(ClassTree node, Object outer) {
                if (!node.getSimpleName().isEmpty()) add(node.getSimpleName(), node, true);
                for (var member : node.getMembers()) {
                    if (member instanceof VariableTree field) add(field.getName(), field, false);
                }
                return super.visitClass(node, node.getSimpleName());
            }

            public Void visitMethod(MethodTree node, Object className) {
                add(node.getName().contentEquals("<init>") ? className : node.getName(), node, true);
                return super.visitMethod(node, className);
            }

            public Void visitModule(ModuleTree node, Object outer) {
                add(node.getName(), node, false);
                return null;
            }
        }.scan(unit, "");
        return found;
    }
}
