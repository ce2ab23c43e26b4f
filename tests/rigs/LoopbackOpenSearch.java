import org.opensearch.Version;
import org.opensearch.common.settings.Settings;
import org.opensearch.index.reindex.ReindexModulePlugin;
import org.opensearch.node.InternalSettingsPreparer;
import org.opensearch.node.Node;
import org.opensearch.plugins.PluginInfo;
import org.opensearch.transport.Netty4ModulePlugin;

/** Runs one OpenSearch node. Each argument is a setting, as NAME=VALUE. */
void main(String[] args) throws Exception {
  var builder = Settings.builder();
  for (var setting : args) {
    builder.put(setting.split("=", 2)[0], setting.split("=", 2)[1]);
  }
  var environment = InternalSettingsPreparer.prepareEnvironment(builder.build(), Map.of(), null, () -> "node");
  var modules = Stream.of(Netty4ModulePlugin.class.getName(), ReindexModulePlugin.class.getName())
      .map(name -> new PluginInfo(name, name, "1", Version.CURRENT, "25", name, null, List.of(), false));
  new Node(environment, modules.toList(), true) {}.start();
  Thread.currentThread().join();
}
