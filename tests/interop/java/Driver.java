import jade.content.onto.basic.Action;
import jade.content.onto.basic.Result;
import jade.core.AID;
import jade.core.Agent;
import jade.core.behaviours.CyclicBehaviour;
import jade.domain.AMSService;
import jade.domain.DFService;
import jade.domain.FIPAAgentManagement.*;
import jade.lang.acl.ACLMessage;
import jade.lang.acl.MessageTemplate;
import jade.proto.AchieveREInitiator;
import jade.proto.ContractNetInitiator;
import jade.proto.SubscriptionInitiator;
import java.util.*;

/** Uses JADE's own clients on the platform that commands it, and reports what they saw. */
public class Driver extends Agent {
    private SubscriptionInitiator subscription;
    private final List<String> heard = new ArrayList<>();

    static DFAgentDescription entry(AID name, String type) {
        ServiceDescription service = new ServiceDescription();
        service.setType(type);
        if (name != null) {
            service.setName(type);
            service.addProperties(new Property("stock", 42));
        }
        DFAgentDescription entry = new DFAgentDescription();
        entry.setName(name);
        entry.addServices(service);
        return entry;
    }

    protected void setup() {
        Bookshop.teach(this);
        addBehaviour(new CyclicBehaviour() {
            public void action() {
                ACLMessage command = receive(MessageTemplate.MatchOntology("driver"));
                if (command == null) {
                    block();
                } else if (command.getPerformative() == ACLMessage.INFORM) {
                    heard.add(command.getContent());
                } else {
                    try {
                        obey(command, command.getContent().split(" "));
                    } catch (Exception error) {
                        report(command, error);
                    }
                }
            }
        });
        System.out.println("started " + getLocalName());
    }

    private void report(ACLMessage command, Object outcome) {
        ACLMessage reply = command.createReply(ACLMessage.INFORM);
        reply.setContent(String.valueOf(outcome));
        send(reply);
    }

    /** An agent of the commander's platform. */
    private static AID theirs(ACLMessage command, String name) {
        AID aid = new AID(name + "@" + command.getSender().getHap(), AID.ISGUID);
        aid.addAddresses(command.getSender().getAddressesArray()[0]);
        return aid;
    }

    private static SearchConstraints all(long depth) {
        SearchConstraints constraints = new SearchConstraints();
        constraints.setMaxResults(-1L);
        constraints.setMaxDepth(depth);
        return constraints;
    }

    private static String names(DFAgentDescription[] entries) {
        TreeSet<String> names = new TreeSet<>();
        for (DFAgentDescription entry : entries) {
            names.add(entry.getName().getName() + "/" + entry.getName().getAddressesArray().length
                    + (entry.getAllServices().hasNext() ? "" : " left"));
        }
        return names.toString();
    }

    private void obey(ACLMessage command, String[] words) throws Exception {
        AID df = theirs(command, "df");
        switch (words[0]) {
            case "register" -> report(
                    command, DFService.register(this, df, entry(getAID(), words[1])).getName().getName());
            case "modify" -> report(
                    command, DFService.modify(this, df, entry(getAID(), words[1])).getName().getName());
            case "deregister" -> {
                DFService.deregister(this, df);
                report(command, "done");
            }
            case "search" -> report(
                    command, names(DFService.search(this, df, entry(null, words[1]), all(0))));
            case "search-from-home" -> report(command, names(
                    DFService.search(this, entry(null, words[1]), all(Long.parseLong(words[2])))));
            case "ams-search" -> {
                TreeSet<String> names = new TreeSet<>();
                AID ams = theirs(command, "ams");
                for (AMSAgentDescription one
                        : AMSService.search(this, ams, new AMSAgentDescription(), all(0))) {
                    names.add(one.getName().getLocalName() + " " + one.getState());
                }
                report(command, names);
            }
            case "federate" -> federate(command, df);
            case "subscribe" -> subscribe(command, df, words[1]);
            case "unsubscribe" -> {
                subscription.cancel(df, true);
                report(command, "done");
            }
            case "quote" -> quote(command, theirs(command, words[1]), words[2]);
            case "buy" -> buy(command, words);
            case "burst" -> {
                for (int number = 0; number < Integer.parseInt(words[1]); number++) {
                    report(command, number);
                }
            }
            case "heard" -> {
                report(command, heard);
                heard.clear();
            }
            default -> report(command, command.getContent());
        }
    }

    /** What the DF's own window does for "federate". */
    private void federate(ACLMessage command, AID parent) throws Exception {
        jade.domain.DFGUIManagement.Federate federate = new jade.domain.DFGUIManagement.Federate();
        federate.setDf(parent);
        getContentManager().registerOntology(
                jade.domain.DFGUIManagement.DFAppletOntology.getInstance());
        ACLMessage request = new ACLMessage(ACLMessage.REQUEST);
        request.addReceiver(getDefaultDF());
        request.setLanguage("fipa-sl");
        request.setProtocol("fipa-request");
        request.setOntology(jade.domain.DFGUIManagement.DFAppletVocabulary.NAME);
        getContentManager().fillContent(request, new Action(getDefaultDF(), federate));
        ACLMessage reply = jade.domain.FIPAService.doFipaRequestClient(this, request);
        report(command, ACLMessage.getPerformative(reply.getPerformative()));
    }

    private void subscribe(ACLMessage command, AID df, String type) {
        ACLMessage message = DFService.createSubscriptionMessage(this, df, entry(null, type), all(0));
        subscription = new SubscriptionInitiator(this, message) {
            protected void handleInform(ACLMessage inform) {
                try {
                    report(command, names(DFService.decodeNotification(inform.getContent())));
                } catch (Exception error) {
                    report(command, error);
                }
            }
        };
        addBehaviour(subscription);
    }

    private ACLMessage message(int act, String protocol, AID actor, jade.content.Concept action)
            throws Exception {
        ACLMessage message = new ACLMessage(act);
        message.setProtocol(protocol);
        message.setLanguage("fipa-sl");
        message.setOntology("bookshop");
        getContentManager().fillContent(message, new Action(actor, action));
        return message;
    }

    private Object value(ACLMessage inform) {
        try {
            Object value = ((Result) getContentManager().extractContent(inform)).getValue();
            return value instanceof Bookshop.Price price ? price.getEuros() : value;
        } catch (Exception error) {
            return error;
        }
    }

    private void quote(ACLMessage command, AID seller, String title) throws Exception {
        Bookshop.Quote quote = new Bookshop.Quote();
        quote.setTitle(title.equals("-") ? "" : title);
        ACLMessage request = message(ACLMessage.REQUEST, "fipa-request", seller, quote);
        request.addReceiver(seller);
        addBehaviour(new AchieveREInitiator(this, request) {
            protected void handleInform(ACLMessage inform) { report(command, value(inform)); }

            protected void handleRefuse(ACLMessage refuse) { report(command, "refused"); }

            protected void handleFailure(ACLMessage failure) {
                report(command, "failure from " + failure.getSender().getName());
            }
        });
    }

    /** Calls on the sellers named, and accepts the offer of the first. */
    private void buy(ACLMessage command, String[] words) throws Exception {
        Bookshop.Buy buy = new Bookshop.Buy();
        buy.setTitle("Dune");
        ACLMessage cfp = message(ACLMessage.CFP, "fipa-contract-net", theirs(command, words[1]), buy);
        for (int index = 1; index < words.length; index++) {
            cfp.addReceiver(theirs(command, words[index]));
        }
        addBehaviour(new ContractNetInitiator(this, cfp) {
            @SuppressWarnings({"rawtypes", "unchecked"})
            protected void handleAllResponses(Vector offers, Vector verdicts) {
                for (Object each : offers) {
                    ACLMessage offer = (ACLMessage) each;
                    boolean first = offer.getSender().getLocalName().equals(words[1]);
                    verdicts.add(offer.createReply(
                            first ? ACLMessage.ACCEPT_PROPOSAL : ACLMessage.REJECT_PROPOSAL));
                }
            }

            protected void handleInform(ACLMessage inform) { report(command, inform.getContent()); }

            protected void handleOutOfSequence(ACLMessage odd) { report(command, odd); }
        });
    }
}
