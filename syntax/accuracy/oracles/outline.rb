# The oracle for Ruby: Prism, its own parser. `__init__.py` says what it prints.
require "json"
require "prism"

def names(node)
  case node
  when Prism::DefNode then [[node.name, true]]
  when Prism::ClassNode, Prism::ModuleNode then [[node.name, true]]
  when Prism::ConstantWriteNode then [[node.name, true]]
  when Prism::ConstantPathWriteNode then [[node.target.name, true]]
  when Prism::AliasMethodNode then [[literal(node.new_name), true]]
  when Prism::CallNode then names_by_call(node, (node.arguments&.arguments || []).map { literal(_1) })
  else []
  end
end

def literal(node)
  node.unescaped.scrub if (node.is_a?(Prism::SymbolNode) || node.is_a?(Prism::StringNode)) && !node.slice.b.include?("\\")
end

def names_by_call(node, arguments)
  is_plain = node.receiver.nil? || node.receiver.slice == "RSpec"
  case node.name
  when :attr_writer, /attr_writer\z/ then arguments.compact.map { ["#{_1}=", is_plain] }
  when :attr_reader, :attr_accessor then arguments.compact.map { [_1, is_plain] }
  when /attr/ then arguments.compact.map { [_1, false] }
  when :alias_method then [[arguments.first, is_plain]]
  when :scope then [[arguments.first, is_plain && node.arguments&.arguments&.at(1).is_a?(Prism::LambdaNode)]]
  when /\Adefine_(singleton_)?method\z/ then [[arguments.first, false]]
  when :describe, :context, :it, :test, :specify then node.block ? [[arguments.first, is_plain]] : []
  when /\A([xf]?(describe|context|it|specify|scenario)|shared_\w+|feature|example|should)\z/ then [[nil, false]]
  else []
  end
end

# A here-document lies below the line that starts it.
def last_line(node)
  closing = node.closing_loc if node.respond_to?(:heredoc?) && node.heredoc?
  [closing&.start_line || node.location.end_line, *node.compact_child_nodes.map { last_line(_1) }].max
end

def definitions(node)
  own = names(node).map { |name, required| [name, node.location.start_line, last_line(node), required && !name.nil?] }
  own + node.compact_child_nodes.flat_map { definitions(_1) }
end

$stdin.each_line(chomp: true) do |path|
  parsed = Prism.parse_file(path)
  puts JSON.generate(parsed.success? ? definitions(parsed.value) : nil)
end
